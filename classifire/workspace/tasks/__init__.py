"""What a task brings to the window. `support` is the contract."""
