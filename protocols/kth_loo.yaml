title: KTH, leaving out a person or a clip
dataset: kth
classes: [walking, jogging, running, boxing, handclapping, handwaving]
note: >-
  The dissertation does not say what it left out; its figures are set beside leaving out a
  person. They used the author's hand alignment. One of its 599 windows, that of
  person04_walking_d2, is moved if the video ends before it.
expect: {gallery: 599, probes: 599}
splits:
  person: {leave_out: person}
  clip: {leave_out: sample}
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
