"""Compare what two versions did, in the plain form that workers send. No code of the candidate's runs here.

A value is null, a boolean, a number, a string, or a list that starts with a tag:

    [list | tuple | iterator | rows, [VALUE, ...]]      [set | frozenset, [VALUE, ...]], sorted
    [dict, [[KEY, VALUE], ...]]                         [bytes | bytearray | int, HEX]
    [object, TYPE NAME, STATE]                          [cycle, DEPTH]
    [raised, TYPE NAME, WHETHER THE PROJECT RAISED IT, its message and attributes as fields]

An object's state is a value, or one of:

    [fields, {NAME: VALUE}]                             what it stores, private fields too
    [face, [METHOD, ...], FIELDS, {NAME: VALUE}]        what a caller can read, and private fields behind methods
    [brief, {NAME: VALUE}]                              part of a face or of what methods return; a name may be absent

Side effects add:

    [files, {NAME: TEXT or [large, DIGEST]}]            [shared, [[PATH, OWNER, WHETHER A CALLER MAY RELY ON IT], ...]]
"""

from autoimprove.workloads.compare.differences import Difference
from autoimprove.workloads.compare.showing import show
from autoimprove.workloads.compare.values import difference

__all__ = ["Difference", "difference", "show"]
