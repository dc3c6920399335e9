"""Exchange work and grades with a learning management system: Moodle, Canvas or Gradescope."""
