"""Code that runs in the user's interpreter: the standard library only, and Python 3.9 or later.

A worker reads one JSON order per line from one pipe and answers each with one line on another. An
answer with `error` holds a traceback. Inputs and results travel in files, one per slice of calls.

    load        function, roots, trees   Import the function; `trees` are the user's own, to stay out of
    take        files, seed              Decode slices of inputs
    run         index                    Call the function on one slice; -1 does no work -> waited, threads
    warm        files, calls             Go round these inputs, for a JIT compiler; only Node has it -> cpu
    give                                 -> digests (one per slice, of results and arguments), raised, lazy
    show        index, to, faces         Write [{result, arguments, trace}] in the plain form (see workloads/compare)

Orders that record all that a caller could observe, off the clock:

    observing.begin    files, seed, to, largest, stored, methods   -> counts (of inputs), names (of public variables)
    observing.calls    steps, watch, seconds              Append a line to `to` for each step -> done, state
    faces.prepare, faces.read                             Read the public face of every result, to time that

Orders for a function that answers or scores the rows of an eval set:

    answering.parameters   function                -> required (by name; `**` takes any)
    answering.calls        start, seconds, alone   Start these calls, and wait a little for any to end -> done

Orders for the input generator, a worker that only ever holds the original:

    generate    generator, seed, calls, slices, seconds, bytes, to, for   -> files, counts
    describe    file                     -> inputs, as text
    shrink      file, index, to          Write a slice of smaller variants of one input -> count
    properties  check, file, shown       -> broken: [[index, message]]

The order `MODULE.NAME` calls NAME(caller, order) in MODULE.py or MODULE.mjs of this folder.
"""
