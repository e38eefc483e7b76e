"""A second implementation of teams, written from the manual, and random teams for it to judge.

`generator` builds a `structure`, which `printer` writes out for lisac. The reference interprets the
structure itself: `roster` expands it, and `cycle` makes one state of another, with a module for
each feature. `exploration` finds the states, `questions` derives properties with exact answers,
and `campaign` puts them to lisac. Only that module and the tests import lisac.
"""
