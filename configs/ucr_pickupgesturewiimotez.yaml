protocol:
  title: PickupGestureWiimoteZ, as its archive splits it
  dataset: ucr_pickupgesturewiimotez
  clusters: []  # its classes are not people
  splits:
    test:
      gallery: {split: train}
      probes: {split: test}
      expect: {gallery: 50, probes: 50}
methods: [gpm-plus, euclidean]
