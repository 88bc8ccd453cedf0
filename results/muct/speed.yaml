# CPU seconds of matching alone, on one core.
digest: a6ecd0cd9ed8
methods:
  grm-combined:
    gallery: 276
    probes: 64
    seconds: 7.1374966599999965
    slowed_seconds: 26.621371469000003
# Written by graslab, checksum e213538a. Once edited, it is never replaced.
