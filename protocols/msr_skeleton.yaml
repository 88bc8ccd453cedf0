title: MSR Action3D skeletons, with the odd people as the gallery
dataset: msr_skeleton
splits:
  even: {gallery: {half: odd}, probes: {half: even}, expect: {gallery: 284, probes: 273}}
