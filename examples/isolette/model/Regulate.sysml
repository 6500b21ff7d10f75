// The regulator, which keeps the air in the desired range.
package Regulate {
  private import HAMR::*;
  private import Isolette_Data_Model::*;
  private import Devices::*;

  // Passes the operator's desired range in, and the regulator's status and reading out.
  part def Manage_Regulator_Interface_i :> Isolette_Thread {
    port upper_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_desired_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port regulator_mode : DataPort { in :>> type : Regulator_Mode; }
    port upper_desired_temp : DataPort { out :>> type : Temp_i; }
    port lower_desired_temp : DataPort { out :>> type : Temp_i; }
    port displayed_temp : DataPort { out :>> type : Temp_i; }
    port regulator_status : DataPort { out :>> type : Status; }
    port interface_failure : DataPort { out :>> type : Failure_Flag_i; }

    language "GUMBO" /*{
      initialize
        guarantee RegulatorStatusIsInitiallyInit "The status starts as Init.":
          regulator_status == Status.Init_Status;

      compute
        assume lower_is_not_higher_than_upper "A valid desired range is in order.":
          lower_desired_tempWstatus.status == ValueStatus.Valid and upper_desired_tempWstatus.status == ValueStatus.Valid
            implies lower_desired_tempWstatus.degrees <= upper_desired_tempWstatus.degrees;

        guarantee lower_is_lower_temp "The range that it passes on is in order.":
          lower_desired_temp.degrees <= upper_desired_temp.degrees;

        compute_cases
          case REQ_MRI_1 "In Init mode, the status is Init.":
            assume regulator_mode == Regulator_Mode.Init_Regulator_Mode;
            guarantee regulator_status == Status.Init_Status;

          case REQ_MRI_2 "In Normal mode, the status is On.":
            assume regulator_mode == Regulator_Mode.Normal_Regulator_Mode;
            guarantee regulator_status == Status.On_Status;

          case REQ_MRI_3 "In Failed mode, the status is Failed.":
            assume regulator_mode == Regulator_Mode.Failed_Regulator_Mode;
            guarantee regulator_status == Status.Failed_Status;

          case REQ_MRI_4 "In Normal mode, the display shows the reading.":
            assume regulator_mode == Regulator_Mode.Normal_Regulator_Mode;
            guarantee displayed_temp.degrees == current_tempWstatus.degrees;

          case REQ_MRI_5 "In other modes, the display may show anything.":
            assume regulator_mode != Regulator_Mode.Normal_Regulator_Mode;
            guarantee true;

          case REQ_MRI_6 "An invalid set point is a failure of the interface.":
            assume lower_desired_tempWstatus.status == ValueStatus.Invalid
              or upper_desired_tempWstatus.status == ValueStatus.Invalid;
            guarantee interface_failure.flag;

          case REQ_MRI_7 "Two valid set points are no failure.":
            assume lower_desired_tempWstatus.status == ValueStatus.Valid
              and upper_desired_tempWstatus.status == ValueStatus.Valid;
            guarantee not interface_failure.flag;

          case REQ_MRI_8 "Without a failure, the range is passed on unchanged.":
            guarantee not interface_failure.flag implies
              lower_desired_temp.degrees == lower_desired_tempWstatus.degrees
                and upper_desired_temp.degrees == upper_desired_tempWstatus.degrees;

          case REQ_MRI_9 "With a failure, any ordered range will do.":
            guarantee interface_failure.flag implies true;
    }*/
  }

  // Decides whether the regulator is starting, working or has failed.
  part def Manage_Regulator_Mode_i :> Isolette_Thread {
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port interface_failure : DataPort { in :>> type : Failure_Flag_i; }
    port internal_failure : DataPort { in :>> type : Failure_Flag_i; }
    port regulator_mode : DataPort { out :>> type : Regulator_Mode; }

    language "GUMBO" /*{
      state
        lastRegulatorMode: Regulator_Mode;

      functions
        // The handbook gives up on a start that takes too long. This model has no clock, and waits.
        def timeout_condition_satisfied(): Base_Types::Boolean := false;

      initialize
        guarantee REQ_MRM_1 "It starts in Init.":
          regulator_mode == Regulator_Mode.Init_Regulator_Mode;
        guarantee update_lastRegulatorMode "It remembers the mode that it starts in.":
          lastRegulatorMode == regulator_mode;

      compute
        guarantee update_lastRegulatorMode "It remembers each mode that it announces, Failed included.":
          lastRegulatorMode == regulator_mode;

        compute_cases
          case REQ_MRM_2 "Init becomes Normal exactly when all is well in time.":
            assume In(lastRegulatorMode) == Regulator_Mode.Init_Regulator_Mode;
            guarantee (regulator_mode == Regulator_Mode.Normal_Regulator_Mode) ==
              (GUMBO_Library::GUMBO__Library::healthy(interface_failure, internal_failure, current_tempWstatus)
                and not timeout_condition_satisfied());

          case REQ_MRM_Maintain_Normal "Normal lasts while all is well.":
            assume In(lastRegulatorMode) == Regulator_Mode.Normal_Regulator_Mode
              and GUMBO_Library::GUMBO__Library::healthy(interface_failure, internal_failure, current_tempWstatus);
            guarantee regulator_mode == Regulator_Mode.Normal_Regulator_Mode;

          case REQ_MRM_3 "Normal becomes Failed exactly when something is wrong.":
            assume In(lastRegulatorMode) == Regulator_Mode.Normal_Regulator_Mode;
            guarantee (regulator_mode == Regulator_Mode.Failed_Regulator_Mode) ==
              not GUMBO_Library::GUMBO__Library::healthy(interface_failure, internal_failure, current_tempWstatus);

          case REQ_MRM_4 "Init becomes Failed exactly when its time runs out.":
            assume In(lastRegulatorMode) == Regulator_Mode.Init_Regulator_Mode;
            guarantee (regulator_mode == Regulator_Mode.Failed_Regulator_Mode) == timeout_condition_satisfied();

          case REQ_MRM_MaintainFailed "There is no way out of Failed.":
            assume In(lastRegulatorMode) == Regulator_Mode.Failed_Regulator_Mode;
            guarantee regulator_mode == Regulator_Mode.Failed_Regulator_Mode;
    }*/
  }

  // Switches the heater.
  part def Manage_Heat_Source_i :> Isolette_Thread {
    port current_tempWstatus : DataPort { in :>> type : TempWstatus_i; }
    port lower_desired_temp : DataPort { in :>> type : Temp_i; }
    port upper_desired_temp : DataPort { in :>> type : Temp_i; }
    port regulator_mode : DataPort { in :>> type : Regulator_Mode; }
    port heat_control : DataPort { out :>> type : On_Off; }

    language "GUMBO" /*{
      state
        lastCmd: On_Off;

      initialize
        guarantee initlastCmd "It starts out remembering Off.":
          lastCmd == On_Off.Off;
        guarantee REQ_MHS_1 "The heater starts off.":
          heat_control == On_Off.Off;

      compute
        assume lower_is_lower_temp "The desired range is in order.":
          lower_desired_temp.degrees <= upper_desired_temp.degrees;

        guarantee lastCmd "It remembers what it commanded.":
          lastCmd == heat_control;

        compute_cases
          case REQ_MHS_1 "In Init mode, the heater is off.":
            assume regulator_mode == Regulator_Mode.Init_Regulator_Mode;
            guarantee heat_control == On_Off.Off;

          case REQ_MHS_2 "In Normal mode, below the desired range, the heater is on.":
            assume regulator_mode == Regulator_Mode.Normal_Regulator_Mode
              and current_tempWstatus.degrees < lower_desired_temp.degrees;
            guarantee heat_control == On_Off.Onn;

          case REQ_MHS_3 "In Normal mode, above the desired range, the heater is off.":
            assume regulator_mode == Regulator_Mode.Normal_Regulator_Mode
              and current_tempWstatus.degrees > upper_desired_temp.degrees;
            guarantee heat_control == On_Off.Off;

          case REQ_MHS_4 "In Normal mode, within the desired range, the heater stays as it was.":
            assume regulator_mode == Regulator_Mode.Normal_Regulator_Mode
              and lower_desired_temp.degrees <= current_tempWstatus.degrees
              and current_tempWstatus.degrees <= upper_desired_temp.degrees;
            guarantee heat_control == In(lastCmd);

          case REQ_MHS_5 "In Failed mode, the heater is off.":
            assume regulator_mode == Regulator_Mode.Failed_Regulator_Mode;
            guarantee heat_control == On_Off.Off;
    }*/
  }

  // The regulator's self-test.
  part def Detect_Regulator_Failure_i :> Isolette_Thread {
    port internal_failure : DataPort { out :>> type : Failure_Flag_i; }
  }
}
