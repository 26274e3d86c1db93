"""Table-driven comparison of each op with the CPU. `rows` says how to write a row."""
