"""Marks that people give: queues, saving and rubrics."""
