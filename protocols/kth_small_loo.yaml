title: A reduced copy of KTH, leaving out a person
dataset: kth_small
classes: [walking, jogging, running, boxing, handclapping, handwaving]
note: >-
  The published figures are for all of KTH, aligned by hand. This copy has scenario 2 for three
  of the six actions alone, which gives away half of the class.
leave_out: person
splits:
  person: {expect: {gallery: 523, probes: 523}}
  without_s2:
    gallery: &others {scenario: {not: s2}}
    probes: *others
    expect: {gallery: 448, probes: 448}
published:
  - source: Lui 2010, table 6.2
    rank1:
      gpm: {walking: 98, jogging: 99, running: 97, boxing: 97, handclapping: 98, handwaving: 95, person: 97}
      gm: {walking: 75, jogging: 97, running: 70, boxing: 99, handclapping: 95, handwaving: 100, person: 89}
  - source: other authors, as quoted in Lui 2010, table 6.2
    rank1:
      tcca: {walking: 99, jogging: 90, running: 88, boxing: 98, handclapping: 100, handwaving: 97, person: 95}
      dcc: {walking: 100, jogging: 80, running: 68, boxing: 97, handclapping: 99, handwaving: 99, person: 90}
      stip-nmf: {walking: 88, jogging: 75, running: 77, boxing: 92, handclapping: 100, handwaving: 88, person: 87}
      stip-plsa: {walking: 82, jogging: 53, running: 88, boxing: 98, handclapping: 86, handwaving: 93, person: 83}
