"""How sure a forecast is: ranges and scenarios from its past errors, and the decision's runner-up."""
