title: Traffic signs at 35x35, with five of each kind as the gallery (needs graslab[deep])
protocol: objects_signs
methods:
  - network-plus
  - linear-probe
  - linear-probe-whole: {method: linear-probe, central: null}
  - image-plus
parameters:
  precision: float32  # so that every processor gives the stored results
