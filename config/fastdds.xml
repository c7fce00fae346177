<?xml version="1.0" encoding="UTF-8"?>
<!-- Receive over UDP only, so that no publisher opens a shared-memory port for us. docs/safety.md says why. -->
<profiles xmlns="http://www.eprosima.com">
  <participant profile_name="armscout" is_default_profile="true">
    <rtps>
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
    </rtps>
  </participant>
</profiles>
