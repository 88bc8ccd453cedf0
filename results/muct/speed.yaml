# CPU seconds of matching alone, on one core.
digest: 77070322923c
methods:
  grm-combined:
    gallery: 276
    probes: 64
    seconds: 7.1374966599999965
    slowed_seconds: 26.621371469000003
# Written by graslab, checksum 0cae0693. Once edited, it is never replaced.
