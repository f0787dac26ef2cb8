"""The paper's hardness proof as running code, in exact fractions."""
