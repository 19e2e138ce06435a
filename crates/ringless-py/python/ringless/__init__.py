"""Quantum-secure key exchange from lattices: FrodoKEM, Frodo, NewHope and BCNS.

>>> import ringless
>>> key = ringless.PrivateKey.generate("FrodoKEM-976-AES")
>>> secret, ciphertext = key.public_key().encapsulate()
>>> key.decapsulate(ciphertext) == secret
True
"""

from ._native import *  # noqa: F403
from ._native import __all__ as __all__
