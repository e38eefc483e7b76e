"""Programs where rules of the cycle meet too rarely for a few random ones to be sure to find it.

Each has one property, and comes with the value that follows from the language reference.
"""

from fractions import Fraction

# The action is first under way in state 0, so it reports in state 4 unless it is cancelled in
# cycle 2, when plan 0 gives up and tries again. Plan 1 joins it in state 1.
_RETRY = """
INITIAL BELIEFS
Go.
INITIAL ACTIONS
[Dial.] within 2
[Dial.]
ACTIONS
Dial. {Through [1,4,0]}
PROPERTIES
R{"cycles"}=? [ F ^[Through] ]
EXECUTABLE PLANS
"""

CORNERS = {
    "a timed-out action starts afresh": (_RETRY, 6),
    "an action goes on for a plan that still waits": (_RETRY + "If ^[Go] then [Dial.].", 4),
    "a stopped plan does not keep a timed-out action going": (
        _RETRY + "@[Other]\nIf ^[Go] then [Dial.].\nWhenever true then -@[Other].",
        6,
    ),
    "a preempted plan does not keep a timed-out action going": (
        _RETRY
        + """
        uses Line If ^[Go] then [Dial.].
        Whenever ~^[Late] then +^[Late].
        priority 1 uses Line If ^[Late] then -^[Go].
        """,
        6,
    ),
    "a feedback that is listed twice has both delays": (
        _RETRY.replace("Through [1,4,0]", "Through [0.25,1,0], Through [0.75,4,0]"),
        Fraction(1, 4) * 1 + Fraction(3, 4) * (2 + Fraction(1, 4) * 1 + Fraction(3, 4) * 4),
    ),
    "a plan that is stopped as it times out still cancels": (
        """
        ACTIONS
        Dial. {Through [1,3,0]}
        EXECUTABLE PLANS
        @[Caller]
        Whenever ~^[Tried] then [Dial.] within 1.
        Whenever ~^[Tried] then -@[Caller].
        Whenever ~^[Tried] then +^[Tried].
        If ^[Tried] then [Dial.].
        PROPERTIES
        R{"cycles"}=? [ F ^[Through] ]
        """,
        5,
    ),
    "a timed-out wait earns, and an action only if it ends as the time runs out": (
        """
        INITIAL ACTIONS
        wait until false within 2 {1}
        [Dial.] within 1 {10}
        [Dial.] within 2 {100}
        ACTIONS
        Dial. {Through [1,2,0]}
        PROPERTIES
        R=? [ C<=9 ]
        """,
        101,
    ),
    "a running plan does not block one of higher priority": (
        """
        PERCEPTION PROCESS
        Tick. {[],[1,1,0],[1,1,0]}
        EXECUTABLE PLANS
        @[Slow]
        If ^[Tick] then wait until false.
        @[Urgent] priority 1
        If ^[Tick] while @[Slow] then +^[Done].
        PROPERTIES
        R{"cycles"}=? [ F @[Urgent] ]
        """,
        3,
    ),
    "a plan that finds no step still takes its resources for a moment": (
        """
        INITIAL ACTIONS
        wait until false within 2
        +^[Alarm]
        INITIAL BELIEFS
        Go.
        EXECUTABLE PLANS
        @[Slow] uses Arm
        If ^[Go] then wait until false.
        @[Empty] priority 1 uses Arm
        If ^[Alarm] then
          when ~^[Go]
            +^[Go]
          end.
        PROPERTIES
        P=? [ F ^[Alarm] and ~@[Slow] ]
        """,
        1,
    ),
    "a step sees the counters as the steps before it left them": (
        """
        COUNTERS
        A. {0..9}
        B. {0..9}
        EXECUTABLE PLANS
        Whenever #[A] = 0 then #[A] := 2.
        Whenever #[A] = 0 then #[B] := #[A] + 1.
        PROPERTIES
        P=? [ F #[B] = 3 ]
        """,
        1,
    ),
    "rules see an array as it was before any of them": (
        """
        COUNTERS
        At. {1..2}
        For each d in 1..2: Stock <d>. {0..9}
        REASONING
        If true then +#[Stock <#[At]>] by 3.
        If true then #[Stock 2] := #[Stock 1] + 1.
        PROPERTIES
        P=? [ X #[Stock 1] = 3 and #[Stock 2] = 1 ]
        """,
        1,
    ),
    "a percept's new case starts its delay in that very cycle": (
        """
        INITIAL ACTIONS
        +^[Late]
        PERCEPTION PROCESS
        Lit.
          when ^[Late] {[],[1,3,0]}
          otherwise {[],[1,2,0]}
        PROPERTIES
        R{"cycles"}=? [ F ^[Lit] ]
        """,
        4,
    ),
    "state 0 defines beliefs from a random start, with no plan yet running": (
        """
        COUNTERS
        Place. {0..2, random}
        INITIAL ACTIONS
        [Boot.]
        ACTIONS
        Boot.
        REASONING
        If #[Place] = 2 or doing [Boot] then ^[Far].
        PROPERTIES
        P=? [ F<=0 ^[Far] ]
        """,
        Fraction(1, 3),
    ),
}
