// The Isolette of the FAA's Requirements Engineering Management Handbook (DOT/FAA/AR-08/32,
// appendix A): the whole system, the order of a frame, and what must hold across threads.
package Isolette {
  private import HAMR::*;
  private import Isolette_Data_Model::*;
  private import Wiring::*;

  part def Isolette_Single_Sensor :> System {
    part operator_interface : Operator_Interface_System;
    part temperature_sensor : Temperature_Sensor_System;
    part thermostat : Thermostat_System;
    part heat_source : Heat_Source_System;
    connection c1 : PortConnection connect thermostat.regulator_status to operator_interface.regulator_status;
    connection c2 : PortConnection connect thermostat.monitor_status to operator_interface.monitor_status;
    connection c3 : PortConnection connect thermostat.display_temperature to operator_interface.display_temperature;
    connection c4 : PortConnection connect thermostat.alarm_control to operator_interface.alarm_control;
    connection c5 : PortConnection connect operator_interface.lower_desired_tempWstatus to thermostat.lower_desired_tempWstatus;
    connection c6 : PortConnection connect operator_interface.upper_desired_tempWstatus to thermostat.upper_desired_tempWstatus;
    connection c7 : PortConnection connect operator_interface.lower_alarm_tempWstatus to thermostat.lower_alarm_tempWstatus;
    connection c8 : PortConnection connect operator_interface.upper_alarm_tempWstatus to thermostat.upper_alarm_tempWstatus;
    connection c9 : PortConnection connect temperature_sensor.current_tempWstatus to thermostat.current_tempWstatus;
    connection c10 : PortConnection connect thermostat.heat_control to heat_source.heat_control;

    part controller : Controller;
    allocation bind_operator_interface : Deployment_Properties::Actual_Processor_Binding
      allocate operator_interface to controller;
    allocation bind_temperature_sensor : Deployment_Properties::Actual_Processor_Binding
      allocate temperature_sensor to controller;
    allocation bind_thermostat : Deployment_Properties::Actual_Processor_Binding
      allocate thermostat to controller;
    allocation bind_heat_source : Deployment_Properties::Actual_Processor_Binding
      allocate heat_source to controller;

    language "GUMBO" /*{
      functions
        def valid(value: TempWstatus_i): Base_Types::Boolean := value.status == ValueStatus.Valid;
        def regulating(mode: Regulator_Mode): Base_Types::Boolean := mode == Regulator_Mode.Normal_Regulator_Mode;
        def failed(mode: Regulator_Mode): Base_Types::Boolean := mode == Regulator_Mode.Failed_Regulator_Mode;
        def watching(mode: Monitor_Mode): Base_Types::Boolean := mode == Monitor_Mode.Normal_Monitor_Mode;
        def started(mode: Monitor_Mode): Base_Types::Boolean := mode != Monitor_Mode.Init_Monitor_Mode;

      composition nominal {
        components
          oi = operator_interface.oip.oit;
          ts = temperature_sensor.cpi.thermostat;
          drf = thermostat.rt.drf.drf;
          mri = thermostat.rt.mri.mri;
          mrm = thermostat.rt.mrm.mrm;
          mhs = thermostat.rt.mhs.mhs;
          dmf = thermostat.mt.dmf.dmf;
          mmi = thermostat.mt.mmi.mmi;
          mmm = thermostat.mt.mmm.mmm;
          ma = thermostat.mt.ma.ma;
          hs = heat_source.cpi.heat_controller;
        ports
          reading = ts.current_tempWstatus;
          lower = oi.lower_desired_tempWstatus;
          upper = oi.upper_desired_tempWstatus;
          low_limit = oi.lower_alarm_tempWstatus;
          high_limit = oi.upper_alarm_tempWstatus;
          regulator_fault = drf.internal_failure;
          monitor_fault = dmf.internal_failure;
          regulator_mode = mrm.regulator_mode;
          monitor_mode = mmm.monitor_mode;
          display = mri.displayed_temp;
          heat = mhs.heat_control;
          alarm = ma.alarm_control;
        state
          stored_mode = mrm.lastRegulatorMode;

        schema {
          oi;
          ts;
          split { sequence { drf; mri; mrm; mhs }, sequence { dmf; mmi; mmm; ma } };
          hs
        }

        property Desired_Range_Is_Survivable "The nurse asks for nothing outside 96 to 103 degrees." {
          after oi: valid(lower) and valid(upper) implies lower.degrees >= 96 [i32] and upper.degrees <= 103 [i32];
        }

        property Normal_Mode_Heat "Below the range that the nurse set, a working regulator heats." {
          after mhs: regulating(regulator_mode) and reading.degrees < lower.degrees implies heat == On_Off.Onn;
        }

        property Normal_Mode_Heat_Off "Above the range that the nurse set, a working regulator does not heat." {
          after mhs: regulating(regulator_mode) and reading.degrees > upper.degrees implies heat == On_Off.Off;
        }

        property Invalid_CT_Heat_Off "Without a valid reading, there is no heat." {
          after mhs: not valid(reading) implies heat == On_Off.Off;
        }

        property Invalid_LDT_Heat_Off "Without a valid lower set point, there is no heat." {
          after mhs: not valid(lower) implies heat == On_Off.Off;
        }

        property Invalid_UDT_Heat_Off "Without a valid upper set point, there is no heat." {
          after mhs: not valid(upper) implies heat == On_Off.Off;
        }

        property Internal_Failure_Heat_Off "A regulator that fails its self-test gives no heat." {
          after mhs: regulator_fault.flag implies heat == On_Off.Off;
        }

        property Failed_Mode_Heat_Off "A failed regulator gives no heat." {
          after mhs: failed(regulator_mode) implies heat == On_Off.Off;
        }

        property Regulator_Failsafe_Latching "Once the regulator has failed, the heat stays off from frame to frame." {
          at START: failed(stored_mode) implies heat == On_Off.Off;
          at END: failed(stored_mode) implies heat == On_Off.Off;
        }

        property Normal_Display_Temp "A working regulator displays the reading." {
          after mri: regulating(regulator_mode) implies display.degrees == reading.degrees;
        }

        property Normal_Mode_Alarm "Outside the limits that the nurse set, a working monitor sounds the alarm." {
          after ma: watching(monitor_mode)
            and (reading.degrees < low_limit.degrees or reading.degrees > high_limit.degrees) implies alarm == On_Off.Onn;
        }

        property Normal_Mode_Alarm_Off "Strictly between the limits, a working monitor is quiet." {
          after ma: watching(monitor_mode)
            and reading.degrees > low_limit.degrees and reading.degrees < high_limit.degrees implies alarm == On_Off.Off;
        }

        property Invalid_CT_Alarm_On "Once started, the monitor sounds the alarm on an invalid reading." {
          after ma: started(monitor_mode) and not valid(reading) implies alarm == On_Off.Onn;
        }

        property Invalid_LAT_Alarm_On "Once started, the monitor sounds the alarm on an invalid lower limit." {
          after ma: started(monitor_mode) and not valid(low_limit) implies alarm == On_Off.Onn;
        }

        property Invalid_UAT_Alarm_On "Once started, the monitor sounds the alarm on an invalid upper limit." {
          after ma: started(monitor_mode) and not valid(high_limit) implies alarm == On_Off.Onn;
        }

        property Internal_Failure_Alarm_On "Once started, the monitor sounds the alarm if it fails its self-test." {
          after ma: started(monitor_mode) and monitor_fault.flag implies alarm == On_Off.Onn;
        }

        property Failed_Mode_Alarm_On "A failed monitor sounds the alarm." {
          after ma: monitor_mode == Monitor_Mode.Failed_Monitor_Mode implies alarm == On_Off.Onn;
        }
      }
    }*/
  }

  part def Controller :> Processor {
    attribute :>> Frame_Period = 1 [s];
    attribute :>> Clock_Period = 1 [ms];
  }
}
