"""What each command does, callable from Python with a `jeton.course.Workspace`."""
