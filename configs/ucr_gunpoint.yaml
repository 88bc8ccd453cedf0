protocol:
  title: GunPoint, as its archive splits it
  dataset: ucr_gunpoint
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 50, probes: 150}
  published:
    - source: Middlehurst et al., in tsml-eval's results for this split
      rank1: {HIVE-COTE 2: {test: 100}}
methods: [gpm-plus, euclidean]
