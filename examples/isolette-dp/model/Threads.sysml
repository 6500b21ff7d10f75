// The incubator's four threads. Every port is a data port: it always has a value.
package Isolette_Software {
  private import HAMR::*;
  private import Isolette_Data_Model::*;

  abstract part def Once_A_Second :> Thread {
    attribute :>> Dispatch_Protocol = Periodic;
    attribute :>> Period = 1 [s];
    attribute :>> Implementation_Language = Rust;
  }

  // It promises nothing, so nothing upstream backs the thermostat's ASSM_LDT_LE_UDT.
  part def OperatorInterface :> Once_A_Second {
    port desired_temp : DataPort { out :>> type : Set_Points; }
  }

  part def TempSensor :> Once_A_Second {
    port current_temp : DataPort { out :>> type : Temp; }

    language "GUMBO" /*{
      integration
        guarantee temp_range "Every reading is between 96 and 103 degrees.":
          current_temp.degrees >= 96 [i32] and current_temp.degrees <= 103 [i32];
    }*/
  }

  part def Thermostat :> Once_A_Second {
    port current_temp : DataPort { in :>> type : Temp; }
    port desired_temp : DataPort { in :>> type : Set_Points; }
    port heat_control : DataPort { out :>> type : On_Off; }

    language "GUMBO" /*{
      state
        lastCmd: On_Off;

      functions
        def Temp_Lower_Bound(): Base_Types::Integer_32 := 95 [i32];
        def Temp_Upper_Bound(): Base_Types::Integer_32 := 104 [i32];

      integration
        assume ASSM_CT_Range "The reading is one that an incubator can have.":
          current_temp.degrees >= Temp_Lower_Bound() and current_temp.degrees <= Temp_Upper_Bound();

      initialize
        guarantee initlastCmd "The thermostat starts out remembering Off.":
          lastCmd == On_Off.Off;
        guarantee REQ_THERM_1 "The heater starts off.":
          heat_control == On_Off.Off;

      compute
        assume ASSM_LDT_LE_UDT "The lower set point is not above the upper one.":
          desired_temp.lower.degrees <= desired_temp.upper.degrees;

        guarantee lastCmd "The thermostat remembers what it commanded.":
          lastCmd == heat_control;

        compute_cases
          case REQ_THERM_2 "Below the desired range, the heater is on.":
            assume current_temp.degrees < desired_temp.lower.degrees;
            guarantee heat_control == On_Off.Onn;

          case REQ_THERM_3 "Above the desired range, the heater is off.":
            assume current_temp.degrees > desired_temp.upper.degrees;
            guarantee heat_control == On_Off.Off;

          case REQ_THERM_4 "Within the desired range, the heater stays as it was.":
            assume desired_temp.lower.degrees <= current_temp.degrees
              and current_temp.degrees <= desired_temp.upper.degrees;
            guarantee heat_control == In(lastCmd);
    }*/
  }

  part def HeatSource :> Once_A_Second {
    port heat_control : DataPort { in :>> type : On_Off; }
  }
}
