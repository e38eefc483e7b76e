"""A team as plain data. A name is a string or a `Name`, and a whole number is an `int`."""

from dataclasses import dataclass, fields, is_dataclass, make_dataclass, replace

BELIEVES, LEANS_TO, NO_IDEA, LEANS_AGAINST, DISBELIEVES = ATTITUDES = (2, 1, 0, -1, -2)
WORLD = "WORLD"


def _node(name, required="", optional=""):
    """A frozen dataclass whose optional fields default to None."""
    defaults = [(each, object, None) for each in optional.split()]
    return make_dataclass(name, required.split() + defaults, frozen=True)


# ---- Names, numbers and conditions

Name = _node("Name", "base index")
Index = _node("Index", "name")
Switch = _node("Switch", "is_on")  # a condition on a constant
Belief = _node("Belief", "name", "owner")
Denial = _node("Denial", "name")
Counter = _node("Counter", "name", "owner")
Task = _node("Task", "name")  # an action, a procedure or a query
Not = _node("Not", "operand")
Op = _node("Op", "left operator right")
Doing = _node("Doing", "name", "owner")
Running = _node("Running", "name", "owner")
Stance = _node("Stance", "attitude about", "holder teammate third")  # of a counter: `knows`
Gives = _node("Gives", "sender performative", "content hearer")
Owes = _node("Owes", "debtor creditor", "performative content holder")
AnythingOwed = _node("AnythingOwed")
ChannelIs = _node("ChannelIs", "sender receiver fact")
Salient = _node("Salient", "belief")

# ---- Statements

Step = _node("Step", "does", "within reward")
Reward = _node("Reward", "amount", "per_cycle")
Add = _node("Add", "belief")
Remove = _node("Remove", "belief")
Revise = _node("Revise", "attitude about")
Adjust = _node("Adjust", "sign counter amount")
Assign = _node("Assign", "counter amount")
Wait = _node("Wait", "condition")
Stop = _node("Stop", "name")
Act = _node("Act", "verb hearer link content", "performative timeout")
Bind = _node("Bind", "counter", "where extreme measure")  # over i in 1..2
Have = _node("Have", "shares", "jointly")
Share = _node("Share", "doer task")
When = _node("When", "condition then", "otherwise")
Repeat = _node("Repeat", "body until")

# ---- Entries of a member

Triple = _node("Triple", "probability mean spread")
Case = _node("Case", "condition then")
Outcomes = _node("Outcomes", "feedbacks")
Feedback = _node("Feedback", "name triple")
Range = _node("Range", "name low high start")  # the start may be "random"
Initial = _node("Initial", "name probability")
Percept = _node("Percept", "name", "condition on off reward")  # free without `on`
Action = _node("Action", "name", "cases outcomes")
Rule = _node("Rule", "condition effect")
Start = _node("Start", "body")
Plan = _node("Plan", "name trigger context body", "priority uses")  # no trigger: `Whenever`
Procedure = _node("Procedure", "name body")
Subscribes = _node("Subscribes", "protocols")
Objects = _node("Objects", "task", "condition")
Fails = _node("Fails", "task condition")
Competent = _node("Competent", "content", "teammate")
Table = _node("Table", "name rows")  # the first row names the columns
Row = _node("Row", "cells")
Sees = _node("Sees", "facts", "condition teammate")
Watches = _node("Watches", "doer task", "condition teammate")
Needs = _node("Needs", "task claims")
Makes = _node("Makes", "task claims", "condition")
Ignores = _node("Ignores", "evidence", "condition")
Memory = _node("Memory", "size radius", "copies")
Stores = _node("Stores", "belief")

# ---- Common entries

Channel = _node("Channel", "sender way receiver", "cases triple holds unacknowledged")
Fact = _node("Fact", "permanence parts")
Ages = _node("Ages", "cycles")
Repeats = _node("Repeats", "cycles")
Proactive = _node("Proactive", "", "condition")
Kind = _node("Kind", "performative parents")
Policy = _node("Policy", "performative operation debtor creditor owed")
Query = _node("Query", "name table constraints")
Constraint = _node("Constraint", "column relation value")
ForEach = _node("ForEach", "index entry")  # over 1..2


@dataclass
class Member:
    name: object
    """A `Name` makes a family, over d in 1..2."""
    entries: list
    file: str | None = None
    """If its entries are in a file: "heading" names it there, and "later" by `AGENT from`."""


@dataclass
class Team:
    members: list
    """The first is the world."""
    common: list


def walk(node):
    """The nodes in a node or a sequence, at every depth."""
    if isinstance(node, tuple | list):
        for each in node:
            yield from walk(each)
    elif is_dataclass(node):
        yield node
        yield from walk(list(vars(node).values()))


def expand(node, **indices):
    """Repeats each `ForEach`, fills in the indices, and spells out the fixed names."""
    match node:
        case tuple() | list():
            copies = []
            for each in node:
                if isinstance(each, ForEach):
                    copies += [expand(each.entry, **indices, **{each.index: i}) for i in (1, 2)]
                else:
                    copies.append(expand(each, **indices))
            return tuple(copies)
        case Index(name):
            return indices.get(name, node)
        case Name(base, Op(left, "-", Index(name))) if name in indices:
            return f"{base} {left - indices[name]}"
        case Name(base, index):
            index = expand(index, **indices)
            return f"{base} {index}" if isinstance(index, int) else Name(base, index)
        case _ if is_dataclass(node):
            parts = {
                each.name: expand(getattr(node, each.name), **indices) for each in fields(node)
            }
            return replace(node, **parts)
    return node


def spellings(name):
    """Every name that a computed one can be."""
    return [f"{name.base} {i}" for i in (1, 2)] if isinstance(name, Name) else [name]
