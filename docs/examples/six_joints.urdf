<?xml version="1.0"?>
<!-- A made-up arm, with no more than a calibration needs. -->
<robot name="six_joints">
  <link name="base_link"/>
  <link name="turret"/>
  <link name="upper_arm"/>
  <link name="elbow_link"/>
  <link name="forearm"/>
  <link name="wrist_link"/>
  <link name="flange"/>
  <link name="tool0"/>

  <joint name="pan" type="revolute">
    <parent link="base_link"/><child link="turret"/><origin xyz="0 0 0.15"/><axis xyz="0 0 1"/>
    <limit lower="-2.9" upper="2.9" effort="60" velocity="2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0.05 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="60" velocity="2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="elbow_link"/><origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
    <limit lower="-1.6" upper="1.6" effort="40" velocity="2"/>
  </joint>
  <joint name="twist" type="revolute">
    <parent link="elbow_link"/><child link="forearm"/><origin xyz="0.1 0 0.04"/><axis xyz="1 0 0"/>
    <limit lower="-2.9" upper="2.9" effort="10" velocity="2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="wrist_link"/><origin xyz="0.25 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.9" upper="1.9" effort="10" velocity="2"/>
  </joint>
  <joint name="spin" type="revolute">
    <parent link="wrist_link"/><child link="flange"/><origin xyz="0.08 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-2.9" upper="2.9" effort="10" velocity="2"/>
  </joint>
  <joint name="tool" type="fixed">
    <parent link="flange"/><child link="tool0"/><origin xyz="0.05 0 0"/>
  </joint>
</robot>
