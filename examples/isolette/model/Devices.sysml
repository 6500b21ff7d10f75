// The threads that touch the world.
package Devices {
  private import HAMR::*;
  private import Isolette_Data_Model::*;

  abstract part def Isolette_Thread :> Thread {
    attribute :>> Dispatch_Protocol = Periodic;
    attribute :>> Period = 1 [s];
    attribute :>> Implementation_Language = Rust;
  }

  // The panel: its dials, display and buzzer.
  part def Operator_Interface_Thread_i :> Isolette_Thread {
    port regulator_status : DataPort { in :>> type : Status; }
    port monitor_status : DataPort { in :>> type : Status; }
    port display_temperature : DataPort { in :>> type : Temp_i; }
    port alarm_control : DataPort { in :>> type : On_Off; }
    port lower_desired_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port upper_desired_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port lower_alarm_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
    port upper_alarm_tempWstatus : DataPort { out :>> type : TempWstatus_i; }

    language "GUMBO" /*{
      integration
        guarantee Allowed_LowerAlarmTempWstatus "A valid lower limit is between 96 and 101.":
          GUMBO_Library::GUMBO__Library::Allowed_LowerAlarmTempWStatus(lower_alarm_tempWstatus);
        guarantee Allowed_UpperAlarmTempWstatus "A valid upper limit is between 97 and 102.":
          GUMBO_Library::GUMBO__Library::Allowed_UpperAlarmTempWStatus(upper_alarm_tempWstatus);

      compute
        guarantee Allowed_AlarmTempWStatus_Ranges "A valid alarm range is in order.":
          GUMBO_Library::GUMBO__Library::Allowed_AlarmTempWStatus_Ranges(lower_alarm_tempWstatus, upper_alarm_tempWstatus);
        guarantee Desired_Temps_Ordered "The desired range is in order.":
          lower_desired_tempWstatus.degrees <= upper_desired_tempWstatus.degrees;
    }*/
  }

  // Reads the air.
  part def Temperature_Sensor_i :> Isolette_Thread {
    port air : DataPort { in :>> type : PhysicalTemp_i; }
    port current_tempWstatus : DataPort { out :>> type : TempWstatus_i; }
  }

  // Heats the air.
  part def Heat_Source_i :> Isolette_Thread {
    port heat_control : DataPort { in :>> type : On_Off; }
    port heat_out : DataPort { out :>> type : Isolette_Environment::Heat; }
  }
}
