// The temperature monitor, which sounds the alarm. It is the incubator's, and no part of gumbomon.
package Monitor {
  private import HAMR::*;
  private import Isolette_Data_Model::*;
  private import Devices::*;

  // Passes the operator's alarm range in, and the monitor's status out.
  part def Manage_Monitor_Interface_i :> Isolette_Thread {
    port upper_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_alarm_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port monitor_mode : DataPort { in :>> type : Monitor_Mode; }
    port upper_alarm_temp : DataPort { out :>> type : Temp_i; }
    port lower_alarm_temp : DataPort { out :>> type : Temp_i; }
    port monitor_status : DataPort { out :>> type : Status; }
    port interface_failure : DataPort { out :>> type : Failure_Flag_i; }

    language "GUMBO" /*{
      state
        // No requirement uses it. HAMR's model has it, and the same component has to fit both.
        lastCmd: On_Off;

      integration
        assume Allowed_LowerAlarmTemp "A valid lower limit is between 96 and 101.":
          GUMBO_Library::GUMBO__Library::Allowed_LowerAlarmTempWStatus(lower_alarm_tempWstatus);
        assume Allowed_UpperAlarmTemp "A valid upper limit is between 97 and 102.":
          GUMBO_Library::GUMBO__Library::Allowed_UpperAlarmTempWStatus(upper_alarm_tempWstatus);

      initialize
        guarantee monitorStatusInitiallyInit "The status starts as Init.":
          monitor_status == Status.Init_Status;

      compute
        assume Allowed_AlarmTempWstatus_Ranges "A valid alarm range is in order.":
          GUMBO_Library::GUMBO__Library::Allowed_AlarmTempWStatus_Ranges(lower_alarm_tempWstatus, upper_alarm_tempWstatus);

        compute_cases
          case REQ_MMI_1 "In Init mode, the status is Init.":
            assume monitor_mode == Monitor_Mode.Init_Monitor_Mode;
            guarantee monitor_status == Status.Init_Status;

          case REQ_MMI_2 "In Normal mode, the status is On.":
            assume monitor_mode == Monitor_Mode.Normal_Monitor_Mode;
            guarantee monitor_status == Status.On_Status;

          case REQ_MMI_3 "In Failed mode, the status is Failed.":
            assume monitor_mode == Monitor_Mode.Failed_Monitor_Mode;
            guarantee monitor_status == Status.Failed_Status;

          case REQ_MMI_4 "An invalid limit is a failure of the interface.":
            assume lower_alarm_tempWstatus.status == ValueStatus.Invalid
              or upper_alarm_tempWstatus.status == ValueStatus.Invalid;
            guarantee interface_failure.flag;

          case REQ_MMI_5 "Two valid limits are no failure.":
            assume lower_alarm_tempWstatus.status == ValueStatus.Valid
              and upper_alarm_tempWstatus.status == ValueStatus.Valid;
            guarantee not interface_failure.flag;

          case REQ_MMI_6 "Without a failure, the range is passed on unchanged.":
            guarantee not interface_failure.flag implies
              lower_alarm_temp.degrees == lower_alarm_tempWstatus.degrees
                and upper_alarm_temp.degrees == upper_alarm_tempWstatus.degrees;

          case REQ_MMI_7 "With a failure, any range will do.":
            guarantee interface_failure.flag implies true;
    }*/
  }

  // Decides whether the temperature monitor is starting, working or has failed.
  part def Manage_Monitor_Mode_i :> Isolette_Thread {
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port interface_failure : DataPort { in :>> type : Failure_Flag_i; }
    port internal_failure : DataPort { in :>> type : Failure_Flag_i; }
    port monitor_mode : DataPort { out :>> type : Monitor_Mode; }

    language "GUMBO" /*{
      state
        lastMonitorMode: Monitor_Mode;

      functions
        // The handbook gives up on a start that takes too long. This model has no clock, and waits.
        def timeout_condition_satisfied(): Base_Types::Boolean := false;

      initialize
        guarantee REQ_MMM_1 "It starts in Init.":
          monitor_mode == Monitor_Mode.Init_Monitor_Mode;
        guarantee update_lastMonitorMode "It remembers the mode that it starts in.":
          lastMonitorMode == monitor_mode;

      compute
        guarantee update_lastMonitorMode "It remembers each mode that it announces, Failed included.":
          lastMonitorMode == monitor_mode;

        compute_cases
          case REQ_MMM_2 "Init becomes Normal exactly when all is well in time.":
            assume In(lastMonitorMode) == Monitor_Mode.Init_Monitor_Mode;
            guarantee (monitor_mode == Monitor_Mode.Normal_Monitor_Mode) ==
              (GUMBO_Library::GUMBO__Library::healthy(interface_failure, internal_failure, current_tempWstatus)
                and not timeout_condition_satisfied());

          case REQ_MMM_Maintain_Normal "Normal lasts while all is well.":
            assume In(lastMonitorMode) == Monitor_Mode.Normal_Monitor_Mode
              and GUMBO_Library::GUMBO__Library::healthy(interface_failure, internal_failure, current_tempWstatus);
            guarantee monitor_mode == Monitor_Mode.Normal_Monitor_Mode;

          case REQ_MMM_3 "Normal becomes Failed exactly when something is wrong.":
            assume In(lastMonitorMode) == Monitor_Mode.Normal_Monitor_Mode;
            guarantee (monitor_mode == Monitor_Mode.Failed_Monitor_Mode) ==
              not GUMBO_Library::GUMBO__Library::healthy(interface_failure, internal_failure, current_tempWstatus);

          case REQ_MMM_4 "Init becomes Failed exactly when its time runs out.":
            assume In(lastMonitorMode) == Monitor_Mode.Init_Monitor_Mode;
            guarantee (monitor_mode == Monitor_Mode.Failed_Monitor_Mode) == timeout_condition_satisfied();

          case Failed_Mode_Absorbing "There is no way out of Failed.":
            assume In(lastMonitorMode) == Monitor_Mode.Failed_Monitor_Mode;
            guarantee monitor_mode == Monitor_Mode.Failed_Monitor_Mode;
    }*/
  }

  // Switches the alarm. The handbook's half degree of hysteresis is a whole one here.
  part def Manage_Alarm_i :> Isolette_Thread {
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_alarm_temp : DataPort { in :>> type : Temp_i; }
    port upper_alarm_temp : DataPort { in :>> type : Temp_i; }
    port monitor_mode : DataPort { in :>> type : Monitor_Mode; }
    port alarm_control : DataPort { out :>> type : On_Off; }

    language "GUMBO" /*{
      state
        lastCmd: On_Off;

      initialize
        guarantee REQ_MA_1 "The alarm starts off.":
          alarm_control == On_Off.Off and lastCmd == On_Off.Off;

      compute
        assume Figure_A_7 "In Normal mode, the alarm range is in order.":
          monitor_mode == Monitor_Mode.Normal_Monitor_Mode implies lower_alarm_temp.degrees <= upper_alarm_temp.degrees;
        assume Table_A_12_LowerAlarmTemp "In Normal mode, the lower limit is between 96 and 101.":
          monitor_mode == Monitor_Mode.Normal_Monitor_Mode
            implies GUMBO_Library::GUMBO__Library::Allowed_LowerAlarmTemp(lower_alarm_temp.degrees);
        assume Table_A_12_UpperAlarmTemp "In Normal mode, the upper limit is between 97 and 102.":
          monitor_mode == Monitor_Mode.Normal_Monitor_Mode
            implies GUMBO_Library::GUMBO__Library::Allowed_UpperAlarmTemp(upper_alarm_temp.degrees);

        compute_cases
          case REQ_MA_1 "In Init mode, the alarm is off.":
            assume monitor_mode == Monitor_Mode.Init_Monitor_Mode;
            guarantee alarm_control == On_Off.Off and lastCmd == On_Off.Off;

          case REQ_MA_2 "In Normal mode, outside the alarm range, the alarm is on.":
            assume monitor_mode == Monitor_Mode.Normal_Monitor_Mode
              and (current_tempWstatus.degrees < lower_alarm_temp.degrees
                or current_tempWstatus.degrees > upper_alarm_temp.degrees);
            guarantee alarm_control == On_Off.Onn and lastCmd == On_Off.Onn;

          case REQ_MA_3 "In Normal mode, at either limit, the alarm stays as it was.":
            assume monitor_mode == Monitor_Mode.Normal_Monitor_Mode
              and (current_tempWstatus.degrees == lower_alarm_temp.degrees
                or current_tempWstatus.degrees == upper_alarm_temp.degrees);
            guarantee alarm_control == In(lastCmd) and lastCmd == In(lastCmd);

          case REQ_MA_4 "In Normal mode, strictly between the limits, the alarm is off.":
            assume monitor_mode == Monitor_Mode.Normal_Monitor_Mode
              and lower_alarm_temp.degrees < current_tempWstatus.degrees
              and current_tempWstatus.degrees < upper_alarm_temp.degrees;
            guarantee alarm_control == On_Off.Off and lastCmd == On_Off.Off;

          case REQ_MA_5 "In Failed mode, the alarm is on.":
            assume monitor_mode == Monitor_Mode.Failed_Monitor_Mode;
            guarantee alarm_control == On_Off.Onn and lastCmd == On_Off.Onn;
    }*/
  }

  // The temperature monitor's self-test.
  part def Detect_Monitor_Failure_i :> Isolette_Thread {
    port internal_failure : DataPort { out :>> type : Failure_Flag_i; }
  }
}
