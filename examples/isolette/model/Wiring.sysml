// The subsystems and processes between the system and its threads. They give each thread the
// instance name that it has in HAMR's model.
package Wiring {
  private import HAMR::*;
  private import Isolette_Data_Model::*;
  private import Devices::*;
  private import Regulate::*;
  private import Monitor::*;

  part def Thermostat_System :> System {
    part rt : Regulate_Temperature;
    part mt : Monitor_Temperature;
    port lower_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port upper_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port upper_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port regulator_status : DataPort { out :>> type : Status; }
    port monitor_status : DataPort { out :>> type : Status; }
    port display_temperature : DataPort { out :>> type : Temp_i; }
    port heat_control : DataPort { out :>> type : On_Off; }
    port alarm_control : DataPort { out :>> type : On_Off; }
    connection c1 : PortConnection connect lower_desired_tempWstatus to rt.lower_desired_tempWstatus;
    connection c2 : PortConnection connect upper_desired_tempWstatus to rt.upper_desired_tempWstatus;
    connection c3 : PortConnection connect current_tempWstatus to rt.current_tempWstatus;
    connection c4 : PortConnection connect lower_alarm_tempWstatus to mt.lower_alarm_tempWstatus;
    connection c5 : PortConnection connect upper_alarm_tempWstatus to mt.upper_alarm_tempWstatus;
    connection c6 : PortConnection connect current_tempWstatus to mt.current_tempWstatus;
    connection c7 : PortConnection connect rt.regulator_status to regulator_status;
    connection c8 : PortConnection connect mt.monitor_status to monitor_status;
    connection c9 : PortConnection connect rt.displayed_temp to display_temperature;
    connection c10 : PortConnection connect rt.heat_control to heat_control;
    connection c11 : PortConnection connect mt.alarm_control to alarm_control;
  }

  part def Regulate_Temperature :> System {
    part mri : Manage_Regulator_Interface_Process;
    part mrm : Manage_Regulator_Mode_Process;
    part mhs : Manage_Heat_Source_Process;
    part drf : Detect_Regulator_Failure_Process;
    port lower_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port upper_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port regulator_status : DataPort { out :>> type : Status; }
    port displayed_temp : DataPort { out :>> type : Temp_i; }
    port heat_control : DataPort { out :>> type : On_Off; }
    connection c1 : PortConnection connect upper_desired_tempWstatus to mri.upper_desired_tempWstatus;
    connection c2 : PortConnection connect lower_desired_tempWstatus to mri.lower_desired_tempWstatus;
    connection c3 : PortConnection connect current_tempWstatus to mri.current_tempWstatus;
    connection c4 : PortConnection connect mrm.regulator_mode to mri.regulator_mode;
    connection c5 : PortConnection connect current_tempWstatus to mrm.current_tempWstatus;
    connection c6 : PortConnection connect mri.interface_failure to mrm.interface_failure;
    connection c7 : PortConnection connect drf.internal_failure to mrm.internal_failure;
    connection c8 : PortConnection connect current_tempWstatus to mhs.current_tempWstatus;
    connection c9 : PortConnection connect mri.lower_desired_temp to mhs.lower_desired_temp;
    connection c10 : PortConnection connect mri.upper_desired_temp to mhs.upper_desired_temp;
    connection c11 : PortConnection connect mrm.regulator_mode to mhs.regulator_mode;
    connection c12 : PortConnection connect mri.regulator_status to regulator_status;
    connection c13 : PortConnection connect mri.displayed_temp to displayed_temp;
    connection c14 : PortConnection connect mhs.heat_control to heat_control;
  }

  part def Monitor_Temperature :> System {
    part mmi : Manage_Monitor_Interface_Process;
    part mmm : Manage_Monitor_Mode_Process;
    part ma : Manage_Alarm_Process;
    part dmf : Detect_Monitor_Failure_Process;
    port lower_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port upper_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port monitor_status : DataPort { out :>> type : Status; }
    port alarm_control : DataPort { out :>> type : On_Off; }
    connection c1 : PortConnection connect upper_alarm_tempWstatus to mmi.upper_alarm_tempWstatus;
    connection c2 : PortConnection connect lower_alarm_tempWstatus to mmi.lower_alarm_tempWstatus;
    connection c3 : PortConnection connect current_tempWstatus to mmi.current_tempWstatus;
    connection c4 : PortConnection connect mmm.monitor_mode to mmi.monitor_mode;
    connection c5 : PortConnection connect current_tempWstatus to mmm.current_tempWstatus;
    connection c6 : PortConnection connect mmi.interface_failure to mmm.interface_failure;
    connection c7 : PortConnection connect dmf.internal_failure to mmm.internal_failure;
    connection c8 : PortConnection connect current_tempWstatus to ma.current_tempWstatus;
    connection c9 : PortConnection connect mmi.lower_alarm_temp to ma.lower_alarm_temp;
    connection c10 : PortConnection connect mmi.upper_alarm_temp to ma.upper_alarm_temp;
    connection c11 : PortConnection connect mmm.monitor_mode to ma.monitor_mode;
    connection c12 : PortConnection connect mmi.monitor_status to monitor_status;
    connection c13 : PortConnection connect ma.alarm_control to alarm_control;
  }

  part def Operator_Interface_System :> System {
    part oip : Operator_Interface_Process;
    port regulator_status : DataPort { in :>> type : Status; }
    port monitor_status : DataPort { in :>> type : Status; }
    port display_temperature : DataPort { in :>> type : Temp_i; }
    port alarm_control : DataPort { in :>> type : On_Off; }
    port lower_desired_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port upper_desired_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port lower_alarm_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port upper_alarm_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    connection c1 : PortConnection connect regulator_status to oip.regulator_status;
    connection c2 : PortConnection connect monitor_status to oip.monitor_status;
    connection c3 : PortConnection connect display_temperature to oip.display_temperature;
    connection c4 : PortConnection connect alarm_control to oip.alarm_control;
    connection c5 : PortConnection connect oip.lower_desired_tempWstatus to lower_desired_tempWstatus;
    connection c6 : PortConnection connect oip.upper_desired_tempWstatus to upper_desired_tempWstatus;
    connection c7 : PortConnection connect oip.lower_alarm_tempWstatus to lower_alarm_tempWstatus;
    connection c8 : PortConnection connect oip.upper_alarm_tempWstatus to upper_alarm_tempWstatus;
  }

  part def Temperature_Sensor_System :> System {
    part cpi : Temperature_Sensor_Process;
    port air : DataPort { in :>> type : PhysicalTemp_i; }
    port current_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    connection c1 : PortConnection connect air to cpi.air;
    connection c2 : PortConnection connect cpi.current_tempWstatus to current_tempWstatus;
  }

  part def Heat_Source_System :> System {
    part cpi : Heat_Source_Process;
    port heat_control : DataPort { in :>> type : On_Off; }
    port heat_out : DataPort { out :>> type : Isolette_Environment::Heat; }
    connection c1 : PortConnection connect heat_control to cpi.heat_control;
    connection c2 : PortConnection connect cpi.heat_out to heat_out;
  }

  part def Manage_Regulator_Interface_Process :> Process {
    part mri : Manage_Regulator_Interface_i;
    port upper_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port regulator_mode : DataPort { in :>> type : Regulator_Mode; }
    port upper_desired_temp : DataPort { out :>> type : Temp_i; }
    port lower_desired_temp : DataPort { out :>> type : Temp_i; }
    port displayed_temp : DataPort { out :>> type : Temp_i; }
    port regulator_status : DataPort { out :>> type : Status; }
    port interface_failure : DataPort { out :>> type : Failure_Flag_i; }
    connection c_upper_desired_tempWstatus : PortConnection connect upper_desired_tempWstatus to mri.upper_desired_tempWstatus;
    connection c_lower_desired_tempWstatus : PortConnection connect lower_desired_tempWstatus to mri.lower_desired_tempWstatus;
    connection c_current_tempWstatus : PortConnection connect current_tempWstatus to mri.current_tempWstatus;
    connection c_regulator_mode : PortConnection connect regulator_mode to mri.regulator_mode;
    connection c_upper_desired_temp : PortConnection connect mri.upper_desired_temp to upper_desired_temp;
    connection c_lower_desired_temp : PortConnection connect mri.lower_desired_temp to lower_desired_temp;
    connection c_displayed_temp : PortConnection connect mri.displayed_temp to displayed_temp;
    connection c_regulator_status : PortConnection connect mri.regulator_status to regulator_status;
    connection c_interface_failure : PortConnection connect mri.interface_failure to interface_failure;
  }

  part def Manage_Regulator_Mode_Process :> Process {
    part mrm : Manage_Regulator_Mode_i;
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port interface_failure : DataPort { in :>> type : Failure_Flag_i; }
    port internal_failure : DataPort { in :>> type : Failure_Flag_i; }
    port regulator_mode : DataPort { out :>> type : Regulator_Mode; }
    connection c_current_tempWstatus : PortConnection connect current_tempWstatus to mrm.current_tempWstatus;
    connection c_interface_failure : PortConnection connect interface_failure to mrm.interface_failure;
    connection c_internal_failure : PortConnection connect internal_failure to mrm.internal_failure;
    connection c_regulator_mode : PortConnection connect mrm.regulator_mode to regulator_mode;
  }

  part def Manage_Heat_Source_Process :> Process {
    part mhs : Manage_Heat_Source_i;
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_desired_temp : DataPort { in :>> type : Temp_i; }
    port upper_desired_temp : DataPort { in :>> type : Temp_i; }
    port regulator_mode : DataPort { in :>> type : Regulator_Mode; }
    port heat_control : DataPort { out :>> type : On_Off; }
    connection c_current_tempWstatus : PortConnection connect current_tempWstatus to mhs.current_tempWstatus;
    connection c_lower_desired_temp : PortConnection connect lower_desired_temp to mhs.lower_desired_temp;
    connection c_upper_desired_temp : PortConnection connect upper_desired_temp to mhs.upper_desired_temp;
    connection c_regulator_mode : PortConnection connect regulator_mode to mhs.regulator_mode;
    connection c_heat_control : PortConnection connect mhs.heat_control to heat_control;
  }

  part def Detect_Regulator_Failure_Process :> Process {
    part drf : Detect_Regulator_Failure_i;
    port internal_failure : DataPort { out :>> type : Failure_Flag_i; }
    connection c_internal_failure : PortConnection connect drf.internal_failure to internal_failure;
  }

  part def Manage_Monitor_Interface_Process :> Process {
    part mmi : Manage_Monitor_Interface_i;
    port upper_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port monitor_mode : DataPort { in :>> type : Monitor_Mode; }
    port upper_alarm_temp : DataPort { out :>> type : Temp_i; }
    port lower_alarm_temp : DataPort { out :>> type : Temp_i; }
    port monitor_status : DataPort { out :>> type : Status; }
    port interface_failure : DataPort { out :>> type : Failure_Flag_i; }
    connection c_upper_alarm_tempWstatus : PortConnection connect upper_alarm_tempWstatus to mmi.upper_alarm_tempWstatus;
    connection c_lower_alarm_tempWstatus : PortConnection connect lower_alarm_tempWstatus to mmi.lower_alarm_tempWstatus;
    connection c_current_tempWstatus : PortConnection connect current_tempWstatus to mmi.current_tempWstatus;
    connection c_monitor_mode : PortConnection connect monitor_mode to mmi.monitor_mode;
    connection c_upper_alarm_temp : PortConnection connect mmi.upper_alarm_temp to upper_alarm_temp;
    connection c_lower_alarm_temp : PortConnection connect mmi.lower_alarm_temp to lower_alarm_temp;
    connection c_monitor_status : PortConnection connect mmi.monitor_status to monitor_status;
    connection c_interface_failure : PortConnection connect mmi.interface_failure to interface_failure;
  }

  part def Manage_Monitor_Mode_Process :> Process {
    part mmm : Manage_Monitor_Mode_i;
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port interface_failure : DataPort { in :>> type : Failure_Flag_i; }
    port internal_failure : DataPort { in :>> type : Failure_Flag_i; }
    port monitor_mode : DataPort { out :>> type : Monitor_Mode; }
    connection c_current_tempWstatus : PortConnection connect current_tempWstatus to mmm.current_tempWstatus;
    connection c_interface_failure : PortConnection connect interface_failure to mmm.interface_failure;
    connection c_internal_failure : PortConnection connect internal_failure to mmm.internal_failure;
    connection c_monitor_mode : PortConnection connect mmm.monitor_mode to monitor_mode;
  }

  part def Manage_Alarm_Process :> Process {
    part ma : Manage_Alarm_i;
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_alarm_temp : DataPort { in :>> type : Temp_i; }
    port upper_alarm_temp : DataPort { in :>> type : Temp_i; }
    port monitor_mode : DataPort { in :>> type : Monitor_Mode; }
    port alarm_control : DataPort { out :>> type : On_Off; }
    connection c_current_tempWstatus : PortConnection connect current_tempWstatus to ma.current_tempWstatus;
    connection c_lower_alarm_temp : PortConnection connect lower_alarm_temp to ma.lower_alarm_temp;
    connection c_upper_alarm_temp : PortConnection connect upper_alarm_temp to ma.upper_alarm_temp;
    connection c_monitor_mode : PortConnection connect monitor_mode to ma.monitor_mode;
    connection c_alarm_control : PortConnection connect ma.alarm_control to alarm_control;
  }

  part def Detect_Monitor_Failure_Process :> Process {
    part dmf : Detect_Monitor_Failure_i;
    port internal_failure : DataPort { out :>> type : Failure_Flag_i; }
    connection c_internal_failure : PortConnection connect dmf.internal_failure to internal_failure;
  }

  part def Operator_Interface_Process :> Process {
    part oit : Operator_Interface_Thread_i;
    port regulator_status : DataPort { in :>> type : Status; }
    port monitor_status : DataPort { in :>> type : Status; }
    port display_temperature : DataPort { in :>> type : Temp_i; }
    port alarm_control : DataPort { in :>> type : On_Off; }
    port lower_desired_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port upper_desired_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port lower_alarm_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port upper_alarm_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    connection c_regulator_status : PortConnection connect regulator_status to oit.regulator_status;
    connection c_monitor_status : PortConnection connect monitor_status to oit.monitor_status;
    connection c_display_temperature : PortConnection connect display_temperature to oit.display_temperature;
    connection c_alarm_control : PortConnection connect alarm_control to oit.alarm_control;
    connection c_lower_desired_tempWstatus : PortConnection connect oit.lower_desired_tempWstatus to lower_desired_tempWstatus;
    connection c_upper_desired_tempWstatus : PortConnection connect oit.upper_desired_tempWstatus to upper_desired_tempWstatus;
    connection c_lower_alarm_tempWstatus : PortConnection connect oit.lower_alarm_tempWstatus to lower_alarm_tempWstatus;
    connection c_upper_alarm_tempWstatus : PortConnection connect oit.upper_alarm_tempWstatus to upper_alarm_tempWstatus;
  }

  part def Temperature_Sensor_Process :> Process {
    part thermostat : Temperature_Sensor_i;
    port air : DataPort { in :>> type : PhysicalTemp_i; }
    port current_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    connection c_air : PortConnection connect air to thermostat.air;
    connection c_current_tempWstatus : PortConnection connect thermostat.current_tempWstatus to current_tempWstatus;
  }

  part def Heat_Source_Process :> Process {
    part heat_controller : Heat_Source_i;
    port heat_control : DataPort { in :>> type : On_Off; }
    port heat_out : DataPort { out :>> type : Isolette_Environment::Heat; }
    connection c_heat_control : PortConnection connect heat_control to heat_controller.heat_control;
    connection c_heat_out : PortConnection connect heat_controller.heat_out to heat_out;
  }
}
