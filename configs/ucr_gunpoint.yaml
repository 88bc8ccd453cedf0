protocol:
  title: GunPoint, as its archive splits it
  dataset: ucr_gunpoint
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 50, probes: 150}
methods: [gpm-plus, euclidean]
