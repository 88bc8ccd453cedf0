"""The steps that run a pretrained network. Users import them from `graslab.steps`."""

from graslab.networks.network import Network
from graslab.networks.tokens import Tokens

__all__ = ["Network", "Tokens"]
