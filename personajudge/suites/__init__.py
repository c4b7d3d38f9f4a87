"""Published protocols for testing a memory system, a module or package for each.

They share `systems` (running a system), `grading` (judging its answers), `figures` (means and
ranking) and `options`. Nothing is imported here, since `--help` reads the options.
"""
