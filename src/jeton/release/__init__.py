"""Student versions of a lab, and the gate that they must pass."""
