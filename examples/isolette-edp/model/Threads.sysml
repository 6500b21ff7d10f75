// The incubator's four threads. Set points and commands are messages, sent only on a change.
package Isolette_Software {
  private import HAMR::*;
  private import Isolette_Data_Model::*;

  abstract part def Once_A_Second :> Thread {
    attribute :>> Dispatch_Protocol = Periodic;
    attribute :>> Period = 1 [s];
    attribute :>> Implementation_Language = Rust;
  }

  part def OperatorInterface :> Once_A_Second {
    port desired_temp : EventDataPort { out :>> type : Set_Points; }

    language "GUMBO" /*{
      integration
        guarantee LDT_LE_UDT "No message has its lower set point above its upper one.":
          desired_temp.lower.degrees <= desired_temp.upper.degrees;
    }*/
  }

  part def TempSensor :> Once_A_Second {
    port current_temp : DataPort { out :>> type : Temp; }
    out port temp_changed : EventPort;

    language "GUMBO" /*{
      integration
        guarantee temp_range "Every reading is between 96 and 103 degrees.":
          current_temp.degrees >= 96 [i32] and current_temp.degrees <= 103 [i32];
    }*/
  }

  part def Thermostat :> Once_A_Second {
    port current_temp : DataPort { in :>> type : Temp; }
    in port temp_changed : EventPort;
    port desired_temp : EventDataPort { in :>> type : Set_Points; }
    port heat_control : EventDataPort { out :>> type : On_Off; }

    language "GUMBO" /*{
      state
        currentSetPoints: Set_Points;
        lastCmd: On_Off;

      functions
        def Temp_Lower_Bound(): Base_Types::Integer_32 := 95 [i32];
        def Temp_Upper_Bound(): Base_Types::Integer_32 := 104 [i32];
        def Default_Lower_Set_Point(): Base_Types::Integer_32 := 98 [i32];
        def Default_Upper_Set_Point(): Base_Types::Integer_32 := 101 [i32];
        def ordered(range: Set_Points): Base_Types::Boolean :=
          range.lower.degrees <= range.upper.degrees;

      integration
        assume ASSM_CT_Range "The reading is one that an incubator can have.":
          current_temp.degrees >= Temp_Lower_Bound() and current_temp.degrees <= Temp_Upper_Bound();
        assume ASSM_LDT_LE_UDT "A message's lower set point is not above its upper one.":
          ordered(desired_temp);

      initialize
        guarantee initCurrentSetPoints "Until a message comes, the default range applies.":
          currentSetPoints.lower.degrees == Default_Lower_Set_Point()
            and currentSetPoints.upper.degrees == Default_Upper_Set_Point();
        guarantee REQ_THERM_1 "The thermostat starts with the heater off.":
          lastCmd == On_Off.Off;

      compute
        assume INV_CSP "The stored lower set point is not above the stored upper one.":
          ordered(currentSetPoints);

        guarantee latchSetPointsOnEvent "New set points are stored.":
          HasEvent(desired_temp) implies currentSetPoints == desired_temp;
        guarantee latchSetPointsNoEvent "Without a message, the stored set points stay.":
          not HasEvent(desired_temp) implies currentSetPoints == In(currentSetPoints);
        guarantee invCSPMaintained "The stored set points are left in order.":
          ordered(currentSetPoints);

        guarantee noTriggerNoChange "With no news of the temperature or the range, the command stays.":
          not (HasEvent(temp_changed) or HasEvent(desired_temp)) implies lastCmd == In(lastCmd);
        guarantee REQ_THERM_2 "On news, below the desired range, the heater is on.":
          (HasEvent(temp_changed) or HasEvent(desired_temp))
            and current_temp.degrees < currentSetPoints.lower.degrees
            implies lastCmd == On_Off.Onn;
        guarantee REQ_THERM_3 "On news, above the desired range, the heater is off.":
          (HasEvent(temp_changed) or HasEvent(desired_temp))
            and current_temp.degrees > currentSetPoints.upper.degrees
            implies lastCmd == On_Off.Off;
        guarantee REQ_THERM_4 "On news, within the desired range, the heater stays as it was.":
          (HasEvent(temp_changed) or HasEvent(desired_temp))
            and currentSetPoints.lower.degrees <= current_temp.degrees
            and current_temp.degrees <= currentSetPoints.upper.degrees
            implies lastCmd == In(lastCmd);

        guarantee mustSendOnChange "A changed command is sent to the heater.":
          lastCmd != In(lastCmd) implies MustSend(heat_control, lastCmd);
        guarantee noSendNoChange "An unchanged command is not sent again.":
          lastCmd == In(lastCmd) implies NoSend(heat_control);
    }*/
  }

  part def HeatSource :> Once_A_Second {
    port heat_control : EventDataPort { in :>> type : On_Off; }

    language "GUMBO" /*{
      state
        heater_state: On_Off;

      initialize
        guarantee REQ_THERM_1_HS "The heater starts off, without being told.":
          heater_state == On_Off.Off;

      compute
        guarantee HS_latch_cmd "The heater obeys each command.":
          HasEvent(heat_control) implies heater_state == heat_control;
        guarantee HS_hold_cmd "Between commands, the heater stays as it is.":
          not HasEvent(heat_control) implies heater_state == In(heater_state);
    }*/
  }
}
