"""From points to grades: the policy, deadlines, adjustments and history."""
