"""The tracer: it calls a Python function with stand-ins for its arrays, and writes down a program.

graph, sizes                   the program so far; Go gives each step's shape and decides each branch
movement, indexing, elements   operations on nodes, the same for every library
dialect                        the table of one library's operations
numpy_*, torch_*, jax_*        each library's names, arguments, and rules for types
standin                        what the function gets; it looks operations up, and tracks writes
patterns                       tlc's own functions, and einops
intercept                      the library functions that do not look at a stand-in by themselves
tracer                         one run of the function
"""
