"""Uploads are parsed in child processes, since no parser's memory can be predicted from outside.

`dispatch` chooses a process and its limits, `process` is the server's handle on one, `worker` is
the child's program, and `memory_cap` holds the code that is specific to each operating system.
"""
