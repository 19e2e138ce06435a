"""The names of the key types that have files, in the order of their identifiers."""

SETS = [
    f"{kind}FrodoKEM-{size}-{expansion}"
    for kind in ["", "e"]
    for size in [640, 976, 1344]
    for expansion in ["AES", "SHAKE"]
]
CURVES = ["P-256", "P-384", "P-521", "X25519", "X448"]
HYBRIDS = [f"{name}+{curve}" for name in SETS for curve in CURVES]
# Each set once, and each curve more than once.
SOME_HYBRIDS = [f"{name}+{CURVES[index % len(CURVES)]}" for index, name in enumerate(SETS)]
RECOMMENDED = "FrodoKEM-976-AES+P-384"
