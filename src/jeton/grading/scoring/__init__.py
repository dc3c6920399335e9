"""From the outcomes of the checks to points and feedback."""
