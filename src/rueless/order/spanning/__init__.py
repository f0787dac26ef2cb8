"""The paper's sequential spanning problem: order points so that each lies near the span of those before it."""
