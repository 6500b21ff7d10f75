// A process for each thread, and the wiring between them. Domains give the order of a frame.
package Isolette {
  private import HAMR::*;
  private import Isolette_Data_Model::*;
  private import Isolette_Software::*;

  part def Isolette_System :> System {
    part operator_interface : OperatorInterface_Process;
    part temp_sensor : TempSensor_Process;
    part thermostat : Thermostat_Process;
    part heat_source : HeatSource_Process;
    part controller : Controller;

    connection range : PortConnection
      connect operator_interface.desired_temp to thermostat.desired_temp;
    connection reading : PortConnection
      connect temp_sensor.current_temp to thermostat.current_temp;
    connection news : PortConnection
      connect temp_sensor.temp_changed to thermostat.temp_changed;
    connection command : PortConnection
      connect thermostat.heat_control to heat_source.heat_control;

    allocation bind_operator_interface : Deployment_Properties::Actual_Processor_Binding
      allocate operator_interface to controller;
    allocation bind_temp_sensor : Deployment_Properties::Actual_Processor_Binding
      allocate temp_sensor to controller;
    allocation bind_thermostat : Deployment_Properties::Actual_Processor_Binding
      allocate thermostat to controller;
    allocation bind_heat_source : Deployment_Properties::Actual_Processor_Binding
      allocate heat_source to controller;
  }

  part def Controller :> Processor {
    attribute :>> Frame_Period = 1 [s];
    attribute :>> Clock_Period = 1 [ms];
  }

  part def OperatorInterface_Process :> Process {
    attribute :>> Domain = 2;
    part operator_interface : OperatorInterface;
    port desired_temp : EventDataPort { out :>> type : Set_Points; }
    connection c_desired_temp : PortConnection connect operator_interface.desired_temp to desired_temp;
  }

  part def TempSensor_Process :> Process {
    attribute :>> Domain = 3;
    part temp_sensor : TempSensor;
    port current_temp : DataPort { out :>> type : Temp; }
    out port temp_changed : EventPort;
    connection c_current_temp : PortConnection connect temp_sensor.current_temp to current_temp;
    connection c_temp_changed : PortConnection connect temp_sensor.temp_changed to temp_changed;
  }

  part def Thermostat_Process :> Process {
    attribute :>> Domain = 4;
    part thermostat : Thermostat;
    port current_temp : DataPort { in :>> type : Temp; }
    in port temp_changed : EventPort;
    port desired_temp : EventDataPort { in :>> type : Set_Points; }
    port heat_control : EventDataPort { out :>> type : On_Off; }
    connection c_current_temp : PortConnection connect current_temp to thermostat.current_temp;
    connection c_temp_changed : PortConnection connect temp_changed to thermostat.temp_changed;
    connection c_desired_temp : PortConnection connect desired_temp to thermostat.desired_temp;
    connection c_heat_control : PortConnection connect thermostat.heat_control to heat_control;
  }

  part def HeatSource_Process :> Process {
    attribute :>> Domain = 5;
    part heat_source : HeatSource;
    port heat_control : EventDataPort { in :>> type : On_Off; }
    connection c_heat_control : PortConnection connect heat_control to heat_source.heat_control;
  }
}
