"""What every task does, and what all tasks share. `docs/architecture.md` shows how to add one."""
