title: MUCT, with every third person for training
note: MUCT stands in for FERET; the figures do not compare with those of the dissertation.
dataset: muct
train:
  where:
    label: &training [
      000, 003, 006, 009, 012, 015, 018, 021, 024, 027, 030, 033, 036, 039, 042, 045, 048,
      051, 054, 057, 060, 063, 066, 069, 072, 075, 078, 081, 084, 087, 090, 202, 205, 208,
      211, 214, 217, 220, 223, 226, 229, 232, 235, 238, 241, 244, 247, 250, 253, 256, 259,
      262, 265, 268, 271, 274, 277, 280, 283, 286, 289, 292, 295, 298, 301, 304, 307, 402,
      405, 408, 411, 414, 417, 420, 423, 426, 429, 432, 435, 438, 441, 444, 447, 450, 601,
      604, 607, 610, 613, 616, 619, 622,
    ]
gallery: {split: gallery, label: {not: *training}}
splits:
  lighting:
    probes: {split: lighting, label: {not: *training}}
  viewpoint:
    probes: {split: viewpoint, label: {not: *training}}
expect: {gallery: 184, probes: 184, train: 276}
