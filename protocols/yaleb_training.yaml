title: Protocol III, trained without subset 5 and with it
dataset: yaleb
leave_out: sample
splits:
  subset3_without5:
    train: &without5 {where: {part: extended, subset: [3, 4]}}
    gallery: &subset3 {part: original, subset: 3}
    probes: *subset3
    expect: {gallery: 120, probes: 120, train: 721}
  subset4_without5:
    train: *without5
    gallery: &subset4 {part: original, subset: 4}
    probes: *subset4
    expect: {gallery: 140, probes: 140, train: 721}
  subset5_without5:
    train: *without5
    gallery: &subset5 {part: original, subset: 5}
    probes: *subset5
    expect: {gallery: 190, probes: 190, train: 721}
  subset3:
    train: &with5 {where: {part: extended, subset: [3, 4, 5]}}
    gallery: *subset3
    probes: *subset3
    expect: {gallery: 120, probes: 120, train: 1245}
  subset4:
    train: *with5
    gallery: *subset4
    probes: *subset4
    expect: {gallery: 140, probes: 140, train: 1245}
  subset5:
    train: *with5
    gallery: *subset5
    probes: *subset5
    expect: {gallery: 190, probes: 190, train: 1245}
