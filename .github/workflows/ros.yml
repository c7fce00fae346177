# colcon and the launch files on the official ROS 2 images. This workflow has not been run yet.
name: ROS 2
on: [push, pull_request]

jobs:
  colcon:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy, kilted]
    container: ros:${{ matrix.distro }}-ros-base
    defaults:
      run: {shell: bash}
    env:
      ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST
      ROS_LOCALHOST_ONLY: ${{ matrix.distro == 'humble' && '1' || '0' }}
      PYTEST_DISABLE_PLUGIN_AUTOLOAD: 1
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: |
          apt-get update -qq && apt-get install -y -qq make python3-venv libosmesa6 \
            ros-${{ matrix.distro }}-rosbag2-storage-mcap
          source /opt/ros/${{ matrix.distro }}/setup.bash
          make setup-dev
      - name: Build and test
        working-directory: ros2_ws
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash && source ../.venv/bin/activate
          python -m colcon build
          python -m colcon test --python-testing pytest --event-handlers console_direct+ --return-code-on-test-failure
      - name: Launch
        working-directory: /tmp
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash && source "$GITHUB_WORKSPACE/ros2_ws/install/setup.bash"
          quick="lockstep:=true eval_episodes:=3 exit_when_done:=true"
          timeout -s INT 300 ros2 launch armscout jaco_sim.launch.py $quick episodes:=3 out:=jaco record:=bag
          timeout -s INT 300 ros2 launch armscout fetch_sim.launch.py $quick out:=fetch
          # A launch exits 0 even if a node fails, so look at what each did.
          test "$(cat jaco/metrics.jsonl fetch/metrics.jsonl | grep -c '"evaluation"')" = 6
          timeout -s INT 300 ros2 launch armscout replay.launch.py bag:=bag policy:=jaco speed:=0 record:=again
          ros2 bag info again | grep torque_request
          timeout -s INT 60 ros2 launch armscout jaco_hardware.launch.py driver:=ros2_control standin:=true &
          sleep 15 && ros2 run armscout armscout check --namespace standin --yes
