protocol:
  title: UMIST faces from profile to frontal, with three a person as the gallery
  dataset: stills_umist
  splits:
    test:
      gallery: {split: gallery}
      probes: {split: probes}
      expect: {gallery: 60, probes: 320}
methods: [image-plus, grm-plus, correlation]
