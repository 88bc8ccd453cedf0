protocol:
  title: ACSF1, as its archive splits it
  dataset: ucr_acsf1
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 100, probes: 100}
  published:
    - source: Middlehurst et al., in tsml-eval's results for this split
      rank1: {HIVE-COTE 2: {test: 91.0}}
methods: [gpm-plus, euclidean]
