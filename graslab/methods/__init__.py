"""Recognition methods, which are recipes of steps, and the models that are fitted from them."""

from graslab.methods.method import Method
from graslab.methods.model import Model
from graslab.methods.named import lookup
from graslab.methods.recipe import Recipe

__all__ = ["Method", "Model", "Recipe", "lookup"]
