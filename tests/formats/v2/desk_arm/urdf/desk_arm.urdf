<?xml version="1.0"?>
<!-- A made-up arm. Its wrist mimics its elbow, and one finger mimics the other. -->
<robot name="desk_arm">
  <link name="base_link">
    <collision><geometry><mesh filename="package://desk_arm/meshes/base.obj"/></geometry></collision>
  </link>
  <link name="turret">
    <inertial><origin xyz="0 0 0.04"/><mass value="1"/><inertia ixx="0.002" iyy="0.002" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.04"/><geometry><cylinder radius="0.045" length="0.1"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <inertial><origin xyz="0 0 0.17"/><mass value="1.2"/><inertia ixx="0.012" iyy="0.012" izz="0.001" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.17"/><geometry><box size="0.05 0.05 0.34"/></geometry></collision>
  </link>
  <link name="forearm">
    <inertial><origin xyz="0.15 0 0"/><mass value="0.8"/><inertia ixx="0.001" iyy="0.006" izz="0.006" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.15 0 0"/><geometry><box size="0.3 0.04 0.04"/></geometry></collision>
  </link>
  <link name="palm">
    <inertial><origin xyz="0.03 0 0"/><mass value="0.3"/><inertia ixx="0.0002" iyy="0.0002" izz="0.0003" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.03 0 0"/><geometry><box size="0.06 0.08 0.03"/></geometry></collision>
  </link>
  <link name="left_finger">
    <inertial><origin xyz="0.025 0.008 0"/><mass value="0.03"/><inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.025 0.008 0"/><geometry><box size="0.05 0.01 0.02"/></geometry></collision>
  </link>
  <link name="right_finger">
    <inertial><origin xyz="0.025 -0.008 0"/><mass value="0.03"/><inertia ixx="1e-05" iyy="1e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.025 -0.008 0"/><geometry><box size="0.05 0.01 0.02"/></geometry></collision>
  </link>
  <link name="tool0"/>

  <joint name="pan" type="continuous">
    <parent link="base_link"/><child link="turret"/><origin xyz="0 0 0.1"/><axis xyz="0 0 1"/>
    <limit effort="10" velocity="2"/><dynamics damping="0.5" friction="0.2"/>
  </joint>
  <joint name="shoulder" type="revolute">
    <parent link="turret"/><child link="upper_arm"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-1.2" upper="1.2" effort="15" velocity="2"/><dynamics damping="0.5" friction="0.2"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.34"/><axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="10" velocity="0.5"/><dynamics damping="0.5" friction="0.2"/>
  </joint>
  <joint name="wrist" type="revolute">
    <parent link="forearm"/><child link="palm"/><origin xyz="0.3 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="3" velocity="3"/><mimic joint="elbow" multiplier="-1" offset="0.3"/>
  </joint>
  <joint name="tool" type="fixed">
    <parent link="palm"/><child link="tool0"/><origin xyz="0.09 0 0"/>
  </joint>
  <joint name="left_slide" type="prismatic">
    <parent link="palm"/><child link="left_finger"/><origin xyz="0.06 0 0"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.03" effort="20" velocity="0.1"/>
  </joint>
  <joint name="right_slide" type="prismatic">
    <parent link="palm"/><child link="right_finger"/><origin xyz="0.06 0 0"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.03" effort="20" velocity="0.1"/><mimic joint="left_slide"/>
  </joint>
</robot>
