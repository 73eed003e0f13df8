return "Child"
