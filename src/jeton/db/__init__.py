"""A cohort's stored records."""
