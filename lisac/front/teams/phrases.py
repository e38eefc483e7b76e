"""How the team's constructs are written, for the hints of errors."""

ACTS = {
    "tell": "[Tell Diver that ^[Fog].], whether ^[Fog], or #[Depth]",
    "inform": "[Inform Diver that ^[Fog].], whether ^[Fog], or of #[Depth]",
    "restate": "[Restate to Diver that ^[Fog].], whether ^[Fog], or #[Depth]",
    "confirm": "[Confirm to Diver that ^[Fog].]; for a task, [Give Diver a confirm of [Dive].]",
    "disconfirm": "[Disconfirm to Diver that ^[Fog].]",
    "ask": "[Ask Diver whether ^[Fog].], to confirm ^[Fog], for #[Depth], or for [A query]",
    "request": "[Request Diver to [Dive].]",
    "give": "[Give Diver a reply to [Dive].]",
}

_MEMBER = "a member's heading stands alone: AGENT Diver, or AGENT Diver <d> for each d in 1..3"
_GIVES = "write Diver gives a reply to [Dive], or Diver gives an inform that ^[Fog]"
_HAVE = "write have Diver do [Dive] and me do [Wait], perhaps after jointly AND, OR or XOR"
_SEES = "under OBSERVATION, write Sees ^[Mine], #[Depth] while ^[Clear], or Sees Diver do [Dive]"
_DOING = "write Doing [Clear] needs ^[Armed], or Doing [Clear] makes ^[Mine] is false"

HINTS = {
    **{verb: f"write {forms}" for verb, forms in ACTS.items()},
    **dict.fromkeys(("agent", "agents", "agent :"), _MEMBER),
    **dict.fromkeys(("gives", "tells", "informs", "asks", "requests", "refuses", "agrees"), _GIVES),
    **dict.fromkeys(("have", "jointly"), _HAVE),
    **dict.fromkeys(("sees", "see"), _SEES),
    **dict.fromkeys(("needs", "makes"), _DOING),
    "believes that": "leave out `that`, as in Believes Diver sees ^[Mine]",
    "bind": "write bind #[Role] to d in 1..3 where ^[Free <d>] with least #[Range <d>]",
    "is false": "in a condition, write disbelieves ^[Fog]; for `not believed`, ~^[Fog]",
    "is true": "leave out `is true`",
    "knows": "`knows` takes a counter; for a belief, write `believes` or `disbelieves`",
    "owes": "it is a condition, for `while` or `Whenever`: Diver owes me a reply to [Dive]",
    "stores": "give each note an entry of its own: Stores ^[Fog].",
}
"""By the word or two at a syntax error, or else by the keyword of the construct around it."""
