# CPU seconds of matching alone, on one core.
digest: cd861e9cc486
methods:
  gpm:
    gallery: 90
    probes: 64
    seconds: 0.18876872900000308
    slowed_seconds: null
# Written by graslab, checksum 4e2b4d8f. Once edited, it is never replaced.
