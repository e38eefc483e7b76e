"""The parts of the team language, in the order in which their hooks run."""

from lisac.front.teams.acts import Acts
from lisac.front.teams.attention import Attention
from lisac.front.teams.attitudes import Attitudes
from lisac.front.teams.channels import Channels
from lisac.front.teams.cooperation import Cooperation
from lisac.front.teams.facts import Facts
from lisac.front.teams.forwarding import Forwarding
from lisac.front.teams.hearing import Hearing
from lisac.front.teams.joint import Joint
from lisac.front.teams.ledgers import Ledgers
from lisac.front.teams.maintenance import Maintenance
from lisac.front.teams.performatives import Performatives
from lisac.front.teams.proactive import Proactive
from lisac.front.teams.protocols import Protocols
from lisac.front.teams.queries import Queries
from lisac.front.teams.sight import Sight
from lisac.front.teams.team import Feature

FEATURES: tuple[type[Feature], ...] = (
    Channels,
    Performatives,
    Protocols,
    Facts,
    Sight,
    Attitudes,
    Hearing,
    Ledgers,
    Queries,
    Acts,
    Cooperation,
    Forwarding,
    Joint,
    Proactive,
    Maintenance,
    Attention,
)
