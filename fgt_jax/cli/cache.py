"""usage: fgt cache [--clear]

Show what the cache of features and parses holds, or empty it. FGT_CACHE names its folder.
"""

import shutil

from absl import flags

from fgt_jax import caching


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_bool("clear", False, "Empty it, but for the features that a run is using.", values)


def run(values: flags.FlagValues) -> None:
    root, bound = caching.cache_folder(), caching.most_bytes()
    if values.clear:
        caching.trim(root, 0)
        if (root / "parses" / "cache.db").exists():
            shutil.rmtree(root / "parses")
    features, parses = (
        sum(file.stat().st_size for file in (root / part).rglob("*") if file.is_file()) / 1e6
        for part in ("features", "parses")
    )
    print(f"{root}\n  features {features:>9,.1f} MB, of at most {bound / 1e6:,.0f} (FGT_CACHE_GB)")
    print(f"  parses   {parses:>9,.1f} MB")
